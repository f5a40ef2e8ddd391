"""HTML for a notebook's cell, in which users' text stays text."""

from collections.abc import Sequence

from jinja2 import Template

# The classes keep MathJax from reading what stands between two dollar signs as a formula.
_CELL = Template(
    """<div class="tex2jax_ignore mathjax_ignore">
{% for line in above %}<p>{{ line }}</p>{% endfor %}
{% if rows %}<table>
<tr>{% for name in header %}<th style="text-align: left">{{ name }}</th>{% endfor %}</tr>
{% for row in rows %}
<tr>{% for cell in row %}<td style="text-align: left">{{ cell }}</td>{% endfor %}</tr>
{% endfor %}</table>{% endif %}
{% for line in below %}<p>{{ line }}</p>{% endfor %}
</div>""",
    autoescape=True,
)


def as_html(
    above: Sequence[str],
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    below: Sequence[str] = (),
) -> str:
    return _CELL.render(above=above, header=header, rows=rows, below=below)

"""What to fit and how to judge it. Light: the API imports this at start."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Discriminator, Field, Tag, TypeAdapter, create_model

from oddnodes.core.detectors.registry import DEFAULT_DETECTOR, DETECTORS, PRESETS
from oddnodes.core.types import Options


class CrossValidation(Options):
    """Folds drawn from the ids: every labelled node is scored by a fit that never saw it."""

    kind: Literal["cross_validation"] = "cross_validation"
    folds: int = Field(5, ge=2, le=20, description="The number of folds.")


class Holdout(Options):
    """One stratified split."""

    kind: Literal["holdout"] = "holdout"
    test_size: float = Field(0.2, gt=0, lt=1, description="The share of labels kept for the test.")


class Temporal(Options):
    """Train on the past and test on the future."""

    kind: Literal["temporal"] = "temporal"
    test_from: float | Annotated[str, Field(max_length=40)] | None = Field(
        None,
        description="The first time of the test nodes: a number in the time column's unit, or an "
        "ISO date. Left out: the latest 30% of the labelled nodes.",
    )


class NoEvaluation(Options):
    """One fit on all labels, and no metrics."""

    kind: Literal["none"] = "none"


Evaluation = Annotated[
    CrossValidation | Holdout | Temporal | NoEvaluation, Field(discriminator="kind")
]


class BaseRecipe(Options):
    """The fields of every recipe. Each detector's subclass narrows `detector` and `options`."""

    detector: str
    options: Options
    preset: Literal["classic"] | None = Field(
        None, description="A named set of options. Any option given beside it wins."
    )
    evaluation: Evaluation | None = Field(
        None, description="Left out: the preset's, or else cross-validation."
    )
    alert_rate: float = Field(
        0.01,
        gt=0,
        le=1,
        description="Alerts beyond the known cases, as a share of your own accounts.",
    )
    seed: int = Field(0, ge=0, le=2**31 - 1, description="The same seed gives the same model.")

    def with_preset(self) -> "BaseRecipe":
        """The recipe with its preset and its evaluation written out."""
        preset = PRESETS[self.preset] if self.preset else {}
        offered = type(self.options).model_fields
        options = {
            name: value for name, value in preset.get("options", {}).items() if name in offered
        }
        return self.model_validate(
            self.model_dump()
            | {
                "options": options | self.options.model_dump(exclude_unset=True),
                "evaluation": self.evaluation or preset.get("evaluation", CrossValidation()),
            }
        )


def recipe_union(extra: type[BaseModel] | None = None, suffix: str = "Recipe") -> Any:
    """One model for each detector, told apart by `detector`, each with the fields of `extra`."""

    def variant(name: str) -> Any:
        options, description = DETECTORS[name].options, DETECTORS[name].description
        tag: Any = Literal[name]
        model = create_model(
            name.capitalize() + suffix,
            __base__=(BaseRecipe, extra) if extra else BaseRecipe,
            __doc__=description,
            detector=(tag, name if name == DEFAULT_DETECTOR else ...),
            options=(options, Field(default_factory=options)),
        )
        return Annotated[model, Tag(name)]

    return Annotated[
        reduce(or_, map(variant, DETECTORS)),
        Discriminator(
            _detector_of,
            custom_error_type="unknown_detector",
            custom_error_message=f"`detector` must be one of {', '.join(DETECTORS)}",
        ),
    ]


def _detector_of(recipe: Any) -> str | None:
    fields = recipe if isinstance(recipe, dict) else getattr(recipe, "__dict__", {})
    name = fields.get("detector", DEFAULT_DETECTOR)
    return name if isinstance(name, str) else None


if TYPE_CHECKING:
    Recipe = BaseRecipe
else:
    Recipe = recipe_union()

_recipes: TypeAdapter[BaseRecipe] = TypeAdapter(Recipe)


def parse_recipe(fields: object) -> BaseRecipe:
    return _recipes.validate_python(fields)

"""What a caller may choose in an experiment."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from oddnodes.core.change.options import RankingOptions
from oddnodes.core.types import Options

Scenario = Literal["nodes", "links", "intermediaries", "mixed", "typologies"]


def _as_range(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("give the lower bound first")
    return bounds


Fraction = Annotated[float, Field(ge=0, le=1)]
Factor = Annotated[float, Field(ge=0, le=1e6)]

# [low, high], or one number that stands for both.
FractionRange = Annotated[
    tuple[Fraction, Fraction],
    BeforeValidator(_as_range, json_schema_input_type=tuple[Fraction, Fraction] | Fraction),
    AfterValidator(_ordered),
]
FactorRange = Annotated[
    tuple[Factor, Factor],
    BeforeValidator(_as_range, json_schema_input_type=tuple[Factor, Factor] | Factor),
    AfterValidator(_ordered),
]


class Weights(Options):
    distribution: Literal["normal", "lognormal", "uniform", "exponential"] = Field(
        "normal", description="Weights are the absolute values of draws from it."
    )
    mean: float = Field(
        100, ge=0, le=1e12, description="Its mean; for `lognormal`, that of the logarithm."
    )
    sd: float = Field(
        1000,
        ge=0,
        le=1e12,
        description="Its standard deviation; for `lognormal`, that of the logarithm. "
        "`exponential` has none of its own.",
    )

    @model_validator(mode="before")
    @classmethod
    def _default_to_logarithms(cls, given: Any) -> Any:
        lognormal = isinstance(given, dict) and given.get("distribution") == "lognormal"
        return {"mean": 6, "sd": 1.5} | given if lognormal else given

    @model_validator(mode="after")
    def _stay_finite(self) -> Self:
        if self.distribution == "lognormal" and (self.mean > 30 or self.sd > 10):
            raise ValueError("lognormal takes logarithms: mean up to 30, and sd up to 10")
        return self


class GeneratorOptions(Options):
    kind: Literal["erdos_renyi", "heavy_tailed"] = Field(
        "erdos_renyi", description="Pairs are drawn evenly, or in proportion to node sizes."
    )
    nodes: int = Field(212, ge=2, le=1_000_000, description="Number of nodes.")
    edges: int = Field(2885, ge=1, le=10_000_000, description="Number of distinct directed edges.")
    weights: Weights | None = Field(
        None,
        description="Null means |normal(100, 1000)|, or lognormal(6, 1.5) for `heavy_tailed`.",
    )

    @model_validator(mode="after")
    def _fit_the_nodes(self) -> Self:
        if self.edges > (room := self.nodes * (self.nodes - 1)):
            raise ValueError(f"{self.nodes} nodes have room for {room} edges; lower `edges`")
        return self


class NoiseOptions(Options):
    sigma: float = Field(
        0.3, ge=0, le=5, description="Every weight is multiplied by lognormal(0, sigma)."
    )
    churn: Fraction = Field(0.05, description="Share of the edges replaced by new ones.")
    turnover: Fraction = Field(0, description="Share of the accounts that open or close.")


class Schemes(Options):
    count: int = Field(2, ge=0, le=200, description="How many to plant.")
    size: int = Field(
        6,
        ge=2,
        le=200,
        description="Counterparties of a fan, accounts of a cycle, mules of a scatter-gather, "
        "or transfers of a structuring.",
    )


class PerturbationOptions(Options):
    nodes_to_perturb: int = Field(10, ge=0, le=1000, description="Black holes and volcanoes.")
    edge_fraction: FractionRange = Field(
        (0.5, 1), description="Share of a black hole's outgoing edges that move to other senders."
    )
    edge_factor: FactorRange = Field(
        (0.5, 1), description="New incoming edges of a black hole, as a multiple of its in-degree."
    )
    links_to_perturb: int = Field(
        5, ge=0, le=1000, description="Edges to rescale, and edges to route through intermediaries."
    )
    ghost_fraction: FractionRange = Field((0.01, 0.1), description="Multiplies a ghost's weight.")
    mushroom_factor: FactorRange = Field((10, 100), description="Multiplies a mushroom's weight.")
    min_weight: float = Field(0.1, ge=0, le=1e12, description="Least weight of a rescaled edge.")
    intermediaries: int = Field(5, ge=1, le=200, description="Nodes that carry a rerouted edge.")
    fresh_accounts: bool = Field(False, description="Intermediaries are new accounts.")
    conserve_amount: bool = Field(
        True, description="Split the rerouted amount, less a fee of up to 3%; else draw afresh."
    )
    fan_in: Schemes = Field(Schemes(), description="Many accounts pay one.")
    fan_out: Schemes = Field(Schemes(), description="One account pays many.")
    cycle: Schemes = Field(Schemes(), description="Money returns to where it began.")
    scatter_gather: Schemes = Field(Schemes(), description="One pays another through mules.")
    structuring: Schemes = Field(Schemes(), description="Many transfers just under a threshold.")
    structuring_threshold: float | None = Field(
        None,
        gt=0,
        le=1e12,
        description="Null means the first power of ten from the 95th percentile of amounts.",
    )


class ExperimentOptions(RankingOptions):
    scenario: Scenario = Field(description="What to plant.")
    generator: GeneratorOptions = Field(
        GeneratorOptions(), description="The base graph, where none is given."
    )
    noise: NoiseOptions = Field(NoiseOptions(), description="Ordinary change, before planting.")
    perturbation: PerturbationOptions = Field(
        PerturbationOptions(), description="How much to plant; each scenario reads its own fields."
    )
    trials: int = Field(10, ge=1, le=100_000, description="Number of seeded trials.")

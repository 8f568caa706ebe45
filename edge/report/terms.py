"""Which networks made the counts, and on what terms they may be used."""

from dataclasses import dataclass

from edge.common.weights import Weights, weights_with
from edge.photos.fruit import Fruit
from edge.photos.method import Method

OWN = "own"


@dataclass(frozen=True)
class Terms:
    """Each model is "standard", "open" or "own"; the bush model is None for a fruit that has none."""

    berry: str
    bush: str | None
    commercial_use: bool | None
    """None where that depends on what the user's own model learnt from."""
    terms: str


def terms_of(method: Method, fruit: Fruit) -> Terms:
    berry = weights_with(method.berry_model, fruit.model_task) or OWN
    bush = method.bush_model and (weights_with(method.bush_model, "bush") or OWN)
    if Weights.STANDARD in (berry, bush):
        models = "weights" if OWN not in (berry, bush) else "bush model" if berry == OWN else "berry model"
        way_out = "add --weights open" if fruit.has_open_weights else "train a model on your own photos"
        text = (
            f"Counted with the standard {models}, for non-commercial use only. For commercial use, {way_out}."
        )
        return Terms(berry, bush, False, text)
    if OWN in (berry, bush):
        text = (
            "Counted with your own model, which has the terms of the weights and photos that it learnt from."
        )
        return Terms(berry, bush, None, text)
    return Terms(berry, bush, True, "Counted with the open weights, which are free for commercial use.")

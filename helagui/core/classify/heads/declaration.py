"""What a head says of itself. Nothing else asks which head it is dealing with."""

import math
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from helagui.core.base.errors import UserError


class Parameter(NamedTuple):
    default: float
    """A whole number here makes the parameter take whole numbers only."""
    about: str = ""
    least: float = 0
    most: float = math.inf


@dataclass(frozen=True)
class Head:
    """Built-in heads name their code as 'module:name', so that declaring them imports no torch."""

    title: str
    function: Callable[..., Any] | str
    """From a `Support`, and the parameters by name, to a scorer."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    sees_queries: bool = False
    """Whether it is transductive. No other head is shown the unlabelled queries."""
    needs_run: bool = False
    """Whether it scores with a run's own aggregation."""
    takes_masks: bool = True
    """Whether weights on the features mean anything to it."""
    weights_prototypes_alone: bool = False
    """Whether it takes a mask that leaves the queries as they are."""
    scorer: type | str | None = "helagui.core.classify.heads.base:Linear"
    """The dataclass of tensors that it returns, whose fields are what an export saves. None for a
    head that cannot be exported."""
    most_classes: int | None = None
    """For a head that would take minutes to fit with more."""
    for_research: bool = False
    """Whether it is a paper's baseline, which the window keeps out of its everyday list."""
    about: str = ""
    """A few words to choose it by."""
    has_alternatives: bool = True
    """False for a run's own head where no other can use that run."""

    @property
    def scorer_type(self) -> type:
        if self.scorer is None:
            raise UserError(self.why_no_export)
        return _resolved(self.scorer)

    @property
    def why_no_export(self) -> str:
        """Empty if it can be exported."""
        if self.scorer is None:
            return self._cannot("be exported", "export")
        return ""

    @property
    def why_no_mask(self) -> str:
        """Empty if it takes masks."""
        if not self.takes_masks:
            return self._cannot("be masked", "use a mask")
        return ""

    def _cannot(self, refused: str, wish: str) -> str:
        other = "head" if self.has_alternatives else "encoder"
        return f"The head {self.title} cannot {refused}. Choose another {other} to {wish}."

    def require_room(self, classes: int) -> None:
        if self.most_classes is not None and classes > self.most_classes:
            raise UserError(
                f"The head {self.title} takes at most {self.most_classes:,} classes, and there "
                f"are {classes:,}. Choose another head."
            )

    def fit(self, support: Any) -> Any:
        values = {name: parameter.default for name, parameter in self.parameters.items()}
        return _resolved(self.function)(support, **values)

    def with_settings(self, settings: str) -> "Head":
        """With the parameters that 'key=value,...' names set to those values."""
        parameters = dict(self.parameters)
        for setting in filter(str.strip, settings.split(",")):
            key, _, text = (part.strip() for part in setting.partition("="))
            key = next((name for name in parameters if name.lower() == key.lower()), key)
            if key not in parameters:
                known = f"It has {', '.join(parameters)}." if parameters else "It has none."
                raise UserError(f"The head {self.title} has no parameter {key!r}. {known}")
            parameters[key] = _set(parameters[key], key, text)
        return replace(self, parameters=parameters)


def _resolved(code: Any) -> Any:
    return pkgutil.resolve_name(code) if isinstance(code, str) else code


def _set(parameter: Parameter, key: str, text: str) -> Parameter:
    whole = isinstance(parameter.default, int)
    try:
        value = int(text) if whole else float(text)
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and parameter.least <= value <= parameter.most):
        kind = "a whole number" if whole else "a number"
        end = "up" if parameter.most == math.inf else f"to {parameter.most:g}"
        raise UserError(f"{key} = {text!r}: it should be {kind} from {parameter.least:g} {end}.")
    return parameter._replace(default=value)

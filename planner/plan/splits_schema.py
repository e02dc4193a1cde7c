"""The section `splits` has the keys of every scheme, so that a stray one gets its own message."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import create_model, model_validator

from planner.core.values import AnyCase
from planner.resampling import SCHEMES
from planner.resampling.scheme import CommonKeys, Resampling

_NO_EFFECT = {"repeats": 1, "gap": 0}


def _own_keys(scheme: type[Resampling]) -> list[str]:
    return [key for key in scheme.model_fields if key not in CommonKeys.model_fields]


def _users(key: str) -> list[str]:
    return [name for name, scheme in SCHEMES.items() if key in scheme.model_fields]


class _Keys(CommonKeys):
    scheme: str = "kfold"

    @model_validator(mode="after")
    def _defaults_of_the_scheme(self) -> Self:
        fields = SCHEMES[self.scheme].model_fields
        self._settle(**{key: field.default for key, field in fields.items()})
        # Written out where it has no effect, a default is still no difference.
        for key in self.stray_keys():
            if getattr(self, key) == _NO_EFFECT.get(key):
                object.__setattr__(self, key, None)
        return self

    @classmethod
    def about(cls, key: str) -> str:
        if key == "scheme":
            return "How the rows are divided into those that train a model and those that test it."
        if key in CommonKeys.model_fields:
            return CommonKeys.about(key)
        users = _users(key)
        schemes = ", ".join(f"`{name}`" for name in users)
        return f"{SCHEMES[users[0]].about(key)} It goes with: {schemes}."

    def stray_keys(self) -> list[str]:
        """These keys are given, but belong to other schemes."""
        own = {"scheme", *SCHEMES[self.scheme].model_fields}
        return sorted(key for key, value in self if value is not None and key not in own)

    def resampling(self) -> Resampling:
        scheme = SCHEMES[self.scheme]
        return scheme.model_construct(**{key: getattr(self, key) for key in scheme.model_fields})


def _fields() -> dict[str, Any]:
    names: Any = Literal[tuple(SCHEMES)]
    fields: dict[str, Any] = {"scheme": (Annotated[names, AnyCase], "kfold")}
    for key in dict.fromkeys(key for scheme in SCHEMES.values() for key in _own_keys(scheme)):
        first = SCHEMES[_users(key)[0]].model_fields[key]
        fields[key] = (first.rebuild_annotation() | None, None)
    return fields


if TYPE_CHECKING:
    Splits = _Keys
else:
    _ABOUT = "How rows are divided into training and test parts."
    Splits = create_model("Splits", __base__=_Keys, __doc__=_ABOUT, **_fields())

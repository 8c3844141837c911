"""Validated, immutable records, and their versioned JSON files."""

import json
import re
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from helagui.core.base.errors import UserError
from helagui.core.base.files import patiently, write


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    FORMAT: ClassVar[int] = 1
    """Raised for a kind of file when an earlier release could no longer read it."""

    @classmethod
    def checked(cls, values: Any) -> Self:
        """A record from a user's values, or a message that names the wrong one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise UserError(f"There is no setting named {name}. Known: {known}.") from None
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "missing":
                raise UserError(f"The setting {name} is missing.") from None
            message = re.sub(
                r", unable to parse.*", "", message.replace("Input should", "it should")
            )
            where = f"{name} = {problem['input']!r}: " if name else ""
            raise UserError(f"{where}{message}.") from None

    def but(self, **changes: Any) -> Self:
        return self.checked(dict(self) | changes)

    @classmethod
    def parse(cls, text: str | bytes, origin: Path) -> Self:
        try:
            values = json.loads(text)
            version = int(values.pop("format"))
            if version <= cls.FORMAT:
                return cls.checked(cls.upgraded(values, version))
        except (ValueError, KeyError, TypeError, AttributeError, UserError) as error:
            raise UserError(f"{origin} is damaged ({error}). Restore it from a copy.") from error
        raise UserError(f"{origin} was saved by a newer helagui. Update helagui to open it.")

    @classmethod
    def upgraded(cls, values: dict[str, Any], version: int) -> dict[str, Any]:
        """The values of a file in format `version`, as this format has them."""
        return values

    def text(self) -> str:
        """Not through pydantic's JSON mode, which mangles file names that are not UTF-8."""
        return json.dumps({"format": self.FORMAT} | self.model_dump(), indent=1)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(patiently(path.read_bytes), path)

    def save(self, path: Path) -> None:
        write(path, self.text())

from typing import Annotated

from pydantic import Field

Limit = Annotated[int, Field(ge=1, le=500)]
Position = Annotated[int, Field(ge=0, lt=2**31)]

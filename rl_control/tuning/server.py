"""A PostgreSQL server's address, with its password kept apart."""

from dataclasses import dataclass, field

from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError

from rl_control.core.errors import InputError
from rl_control.core.extras import require

_SECRETS = "password", "sslpassword"


@dataclass(frozen=True)
class Server:
    """`url` may be shown and saved. `secrets` go to the driver, and nowhere else."""

    url: str
    secrets: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Server":
        try:
            url = make_url(text)
            if url.get_backend_name() not in ("postgresql", "postgres"):
                raise ValueError
            if "@" in f"{url.host}{url.database}" or text.count("@") > 1:  # part of the password would be the host
                raise ValueError
        except (ArgumentError, ValueError):
            raise InputError(
                "tune.storage: must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any other @ as %40"
            ) from None
        require("postgres")
        secrets = {name: str(url.query[name]) for name in _SECRETS if name in url.query}
        query = url.difference_update_query(_SECRETS).query
        public = URL.create("postgresql", url.username, None, url.host, url.port, url.database, query)
        return cls(public.render_as_string(), secrets | ({"password": url.password} if url.password else {}))

    @property
    def engine_url(self) -> str:
        """For Optuna, which passes it through `str.format`."""
        return self.url.replace("postgresql", "postgresql+psycopg", 1).replace("{", "{{").replace("}", "}}")

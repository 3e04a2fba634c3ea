"""One HTTP download, with retries."""

from pathlib import Path

from genewire._util.errors import GenewireError

TIMEOUT_SECONDS = 60
RETRY_COUNT = 5
BACKOFF_SECONDS = 1  # doubles with each retry, unless the server sends Retry-After
RETRIED_STATUS_CODES = (408, 429, 500, 502, 503, 504)
CHUNK_BYTES = 2**16


def download_url(url: str, path: Path) -> None:
    """Write the response to `url` into `path`, or raise a GenewireError that names the cause.

    urllib3 retries a request up to the response's headers. A body that is interrupted is requested again.
    """
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry
    from urllib3.exceptions import HTTPError

    retry = Retry(
        RETRY_COUNT,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=RETRIED_STATUS_CODES,
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        # The checksum is of the stored bytes, and some servers label a .gz file as content-encoded.
        session.headers["Accept-Encoding"] = "identity"
        for _ in range(RETRY_COUNT + 1):
            try:
                response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
            except requests.RequestException as error:
                raise GenewireError(f"no connection: {_find_root_cause(error)}") from None
            with response, path.open("wb") as file:
                if not response.ok:
                    raise GenewireError(f"the server answered HTTP {response.status_code} {response.reason}")
                try:
                    file.writelines(response.raw.stream(CHUNK_BYTES, decode_content=False))
                    return
                except HTTPError as error:
                    cause = _find_root_cause(error)
    raise GenewireError(f"the connection was interrupted in all {RETRY_COUNT + 1} attempts: {cause}")


def _find_root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error

"""Credentials for S3 from the AWS role of the pod, task or instance."""

import os
import threading
from xml.etree.ElementTree import ParseError

import urllib3
from minio.credentials.credentials import Credentials
from minio.credentials.providers import IamAwsProvider, Provider

from paperlathe.errors import Unavailable

AWS_DOMAINS = (".amazonaws.com", ".amazonaws.com.cn", ".api.aws")
CONTAINER_VARIABLES = (
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)


class RoleCredentials(Provider):
    """They are fetched again shortly before they expire."""

    def __init__(self, endpoint: str | None, http: urllib3.PoolManager) -> None:
        self._provider = IamAwsProvider(custom_endpoint=endpoint, http_client=http)
        self._lock = threading.Lock()

    def retrieve(self) -> Credentials:
        try:
            with self._lock:
                return self._provider.retrieve()
        except (ValueError, KeyError, OSError, ParseError, urllib3.exceptions.HTTPError) as error:
            # Only the kind of error, since its text may hold the identity token.
            raise Unavailable(
                f"The AWS role gave no credentials for the store ({type(error).__name__}). Attach "
                "a role, or set PAPERLATHE_S3_ACCESS_KEY and PAPERLATHE_S3_SECRET_KEY."
            ) from None


def role_credentials(store_host: str, http: urllib3.PoolManager) -> RoleCredentials | None:
    """None if nothing points to a role. The instance's metadata service is asked only for a store
    on AWS, or at an address that the operator names."""
    if os.environ.get("AWS_WEB_IDENTITY_TOKEN_FILE"):
        return RoleCredentials(os.environ.get("AWS_ENDPOINT_URL_STS"), http)
    if any(map(os.environ.get, CONTAINER_VARIABLES)):
        return RoleCredentials(None, http)
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true":
        return None
    if endpoint := os.environ.get("AWS_EC2_METADATA_SERVICE_ENDPOINT"):
        return RoleCredentials(endpoint.rstrip("/"), http)
    return RoleCredentials(None, http) if store_host.endswith(AWS_DOMAINS) else None

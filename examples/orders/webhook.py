"""Takes signed orders from a shop, and queues them."""

import hashlib
import hmac
import os
import urllib.error
import urllib.request

from flask import request


def main() -> tuple[str, int]:
    """Answers 202 only once the order is on disk, so the shop may then forget it."""
    order = request.get_data()
    expected = "sha256=" + hmac.new(os.environ["SIGNING_KEY"].encode(), order, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(request.headers.get("X-Signature", "").encode(), expected.encode()):
        return "the signature is wrong\n", 401

    publication = urllib.request.Request(
        os.environ["FISSION_API_URL"] + "/topics/orders",
        data=order,
        headers={"Authorization": "Bearer " + os.environ["FISSION_API_TOKEN"], "Content-Type": "application/json"},
    )
    try:
        urllib.request.urlopen(publication).close()
    except urllib.error.URLError as error:
        print("cannot queue an order:", error)
        return "not queued; send it again later\n", 503
    return "queued\n", 202

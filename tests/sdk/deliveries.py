"""Webhook deliveries, signed by the standard's own library."""

import json
from datetime import UTC, datetime, timedelta

from standardwebhooks import Webhook

from apivow.common.webhook_signatures import new_webhook_secret

SECRET, OTHER = new_webhook_secret(), new_webhook_secret()
PAID = {"type": "paid", "cents": 5}


def delivery(event, secret=SECRET, age=0):
    body, sent = json.dumps(event), datetime.now(UTC) - timedelta(seconds=age)
    return body.encode(), {
        "Webhook-Id": "m1",
        "Webhook-Timestamp": str(int(sent.timestamp())),
        "Webhook-Signature": Webhook(secret).sign("m1", sent, body),
    }

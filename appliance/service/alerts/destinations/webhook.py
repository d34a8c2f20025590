"""An alert as signed JSON."""

import hmac
import json
import time
from collections.abc import Callable

from appliance.service.alerts import webhooks
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.models import Delivery


def signature(secret: str, timestamp: int, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()


def prepare(delivery: Delivery, told: AlertCard | None) -> Callable[[], None]:
    target = delivery.target
    body = (told.describe().model_dump_json() if told else json.dumps({"test": True})).encode()

    def call() -> None:
        timestamp = int(time.time())
        headers = {
            "Newswatch-Id": str(told.alert.pk) if told else f"test-{delivery.pk}",
            "Newswatch-Timestamp": str(timestamp),
            "Newswatch-Signature": signature(target.secret, timestamp, body),
        }
        webhooks.post(target.address, body, headers)

    return call

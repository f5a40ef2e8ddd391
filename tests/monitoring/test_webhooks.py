import pytest

from oddnodes.errors import InvalidInputError
from oddnodes.service.monitoring.addresses import check_url, refusal
from oddnodes.service.monitoring.delivery import send
from oddnodes.store.outbox import Event, Webhook
from tests.monitoring.receiver import Receiver

SECRET = "whsec_" + "A" * 32


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "192.168.0.1",
        "100.64.0.1",
        "::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_a_private_address_needs_the_setting(address):
    assert "ODDNODES_WEBHOOK_PRIVATE_ADDRESSES" in refusal(address, allow_private=False)
    assert refusal(address, allow_private=True) is None


@pytest.mark.parametrize(
    "address", ["169.254.1.1", "::ffff:169.254.1.1", "fe80::1", "0.0.0.0", "::", "224.0.0.1"]
)
def test_some_addresses_are_refused_even_with_it(address):
    assert refusal(address, allow_private=True)


@pytest.mark.parametrize("address", ["8.8.8.8", "2001:4860::1", "64:ff9b::808:808"])
def test_a_public_address_passes(address):
    assert refusal(address, allow_private=False) is None


@pytest.mark.parametrize(
    "url",
    [
        "ftp://example.org",
        "http://",
        "http://a:b@example.org",
        "http://localhost",
        "http://2130706433",
        "http://[::1]",
    ],
)
def test_a_url_is_refused_when_it_is_set(url):
    with pytest.raises(InvalidInputError):
        check_url(url, allow_private=False)


def test_a_name_is_checked_at_each_connection():
    with Receiver() as receiver:
        event = Event("msg_1", "{}", 1, Webhook(f"http://localhost:{receiver.port}/", SECRET))
        assert "private address" in send(event, allow_private=False)
        assert not receiver.calls
        assert send(event, allow_private=True) is None
        assert receiver.calls[0].headers["host"] == f"localhost:{receiver.port}"


def test_a_redirect_is_not_followed():
    with Receiver(307) as receiver:
        error = send(Event("msg_1", "{}", 1, Webhook(receiver.url, SECRET)), allow_private=True)
        assert (error, len(receiver.calls)) == ("the receiver answered 307", 1)


def test_a_server_refuses_a_private_webhook_by_default(server, flagged):
    with Receiver() as receiver:
        assert (
            server.post("monitors", model_id=flagged["id"], webhook=receiver.url).status_code == 422
        )

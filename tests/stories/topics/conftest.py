import pytest

from appliance import hub


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSWATCH_MODELS", str(hub.store()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

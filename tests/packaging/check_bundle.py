"""Run by packaging/build-bundle, after it has built the bundle."""

from tests.packaging.installed import ROOT, assert_it_works


def test_the_bundle_runs_the_window_the_service_and_the_relay(home):
    assert_it_works(ROOT / "dist" / "hermes-desktop" / "hermes-desktop", home)


def test_the_bundle_holds_the_compiled_translations():
    assert list((ROOT / "dist" / "hermes-desktop").rglob("resources/translations/zh_CN.mo"))

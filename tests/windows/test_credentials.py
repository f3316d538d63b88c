async def test_a_replaced_secret_does_not_stay_in_credential_manager(keyring, start):
    panel = await start({})
    for value in ("first-value", "second-value"):
        await panel.set_secret("key", value)
    assert (keyring.holds("first-value"), keyring.holds("second-value")) == (False, True)


async def test_a_secret_over_its_size_limit_comes_back_whole(keyring, start):
    panel = await start({})
    await panel.set_secret("key", long := "密钥-" * 1000)
    assert await panel.reveal_secret("key") == long
    assert max(map(len, keyring.items().values())) <= 1280

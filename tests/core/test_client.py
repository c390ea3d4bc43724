from paperlathe import Client


def test_every_public_method_of_the_client_has_a_docstring():
    public = {name: each for name, each in vars(Client).items() if not name.startswith("_")}
    assert "submit" in public
    assert [name for name, each in public.items() if not each.__doc__] == []

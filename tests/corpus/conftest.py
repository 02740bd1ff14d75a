def pytest_generate_tests(metafunc):
    if "document" in metafunc.fixturenames:
        folder = metafunc.config.getoption("corpus").resolve() / "specs"
        documents = sorted(file for file in folder.iterdir() if file.suffix in (".json", ".yaml"))
        metafunc.parametrize("document", documents, ids=lambda file: file.name)

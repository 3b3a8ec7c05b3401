import pytest


@pytest.fixture(scope="session")
def spark():
    from byomei.spark.session import start_session

    return start_session()

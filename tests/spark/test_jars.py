import pyspark
import pytest

from byomei import ByomeiError
from byomei.spark.jars import check_supplied_jar, delta_coordinate


def test_a_pyspark_that_delta_does_not_support_is_refused(monkeypatch):
    monkeypatch.setattr(pyspark, "__version__", "3.5.1")
    with pytest.raises(ByomeiError, match=r"delta-spark \S+ needs pyspark\S+, but Spark is 3\.5\.1"):
        delta_coordinate()


@pytest.mark.parametrize(
    "jar", ["delta-spark_4.0_2.13-4.4.1.jar", "delta-spark_2.12-3.3.0.jar", "delta-core_2.12-2.4.0.jar"]
)
def test_a_jar_for_another_spark_is_refused_with_the_right_name(jar):
    right = delta_coordinate()
    check_supplied_jar(right.replace(":", "_", 1).replace(":", "-") + ".jar")
    with pytest.raises(ByomeiError, match=f"does not match Spark .* use {right}"):
        check_supplied_jar(jar)

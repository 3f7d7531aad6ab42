import pandas as pd
from pyspark.sql.functions import pandas_udf, udf


@udf
def plain(a, b):
    return a


@udf(returnType=T.StructType([T.StructField("x", T.StringType()), T.StructField("y", T.IntegerType())]))
def pair(a):
    return a, 1


@udf("array<string>")
def pieces(a):
    return [a]


@pandas_udf("double")
def middle(v: pd.Series) -> float:
    return v.median()


@pandas_udf(T.DoubleType())
def twice(v: pd.Series) -> pd.Series:
    return v * 2


def scaled(factor):
    return F.udf(lambda v: v * factor, "double")


c = spark.table("shop.customers")
spark.udf.register("Shout", lambda s: s.upper())
spark.udf.register("middle", middle)
c.select(plain("name", c.email).alias("a"), pair("country").alias("p"), F.explode(pieces("name")).alias("b"), twice("score").alias("c"), scaled(2)("score").alias("d")).select("a", "p.*", "b", "c", "d").write.saveAsTable("out.a")
c.groupBy("country").agg(middle("score").alias("m")).write.saveAsTable("out.b")
spark.sql("select shout(country) c, middle(score) m from shop.customers group by 1").write.saveAsTable("out.c")
c.select(F.call_udf("shout", "name").alias("n"), F.expr("shout(email)").alias("e")).write.saveAsTable("out.d")

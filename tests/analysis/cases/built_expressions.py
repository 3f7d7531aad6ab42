import functools, itertools, operator
from collections import OrderedDict

o, c = spark.table("shop.orders"), spark.table("shop.customers")
bands = OrderedDict([(10, "low"), (100, "mid")])
band = F
for limit, label in bands.items():
    band = band.when(F.col("amount") < limit, label)
names = F.create_map([F.lit(x) for x in itertools.chain(*{"a": "b"}.items())])
valid = F.lit(True)
for name in ("status", "coupon"):
    valid &= F.col(name).isNotNull()
total = sum(F.coalesce(F.col(n), F.lit(0)) for n in ["qty", "amount"])
changed = functools.reduce(operator.or_, [~o[n].eqNullSafe(F.lit(0)) for n in ("id", "qty")])
o.filter(valid & changed).select(band.otherwise(F.col("status")).alias("band"), names[F.col("coupon")].alias("name"), total.alias("total"), F.greatest(*map(F.col, ["id", "qty"])).alias("most")).write.saveAsTable("out.a")
measures = {"amount": [F.sum, F.avg], "qty": [F.max]}
o.groupBy(*"status day".split()).agg(*[f(n).alias(f"{f.__name__}_{n}") for n, fs in measures.items() for f in fs]).write.saveAsTable("out.b")
c.selectExpr(*[f"{'upper(%s)' % n if t == 'string' else n} AS c_{n}" for n, t in c.dtypes]).write.saveAsTable("out.c")
keys = ["customer_id"]
o.join(c, [o[k] == c[k] for k in keys]).select([o.id] + [c[n].alias("c_" + n) for n in c.columns if n not in keys][:2]).write.saveAsTable("out.d")
getattr(F, "countDistinct")("id") is not None and o.agg(getattr(F, "min")("qty").alias("least")).write.saveAsTable("out.e")
left, right = o.select("id", "status"), spark.table("shop.payments").select("id", "method")
for missing in set(right.columns) - set(left.columns):
    left = left.withColumn(missing, F.lit(None).cast(right.schema[missing].dataType))
for missing in set(left.columns).difference(right.columns):
    right = right.withColumn(missing, F.lit(None))
left.union(right.select(left.columns)).write.saveAsTable("out.f")
F.col("x").alias("y")
c.select(c.columns[-1], c[0], *c.columns[1:2]).write.saveAsTable("out.g")
c.where(c.name.isin(["a", "b"]) | c.email.like("%x")).where("score between {} and {}".format(1, 2)).select(F.expr("* ")).write.saveAsTable("out.h")

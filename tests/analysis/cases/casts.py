o = spark.table("shop.orders")
o.select(
    o.id.cast("long").alias("id"),
    o.qty.cast(T.IntegerType()).alias("qty"),
    o.qty.cast("bigint").alias("wide"),
    o.amount.cast("decimal(10, 2)").alias("same"),
    o.amount.cast(T.DecimalType(12, 2)),
    o.status.cast("varchar(10)").alias("status"),
    o.day.cast("date").cast("string").alias("day"),
    F.expr("cast(customer_id as bigint)").alias("who"),
    F.col("tags").cast("array<string>").alias("tags"),
    F.col("coupon").alias("c").cast("int"),
    F.expr("date(placed_at)").alias("on"),
    F.expr("try_cast(payload as int)").alias("n"),
).write.saveAsTable("out.a")
mixed = o.select("qty").union(o.select("id"))
mixed.select(F.col("qty").cast("bigint")).write.saveAsTable("out.b")
spark.read.csv("s3://lake/shop/customers/", header=True).select(F.col("customer_id").cast("string"), F.col("score").cast("double")).write.saveAsTable("out.c")

o = spark.table("shop.orders")
by = Window.partitionBy("customer_id")
recent = by.orderBy(F.col("placed_at").desc_nulls_last(), "id")
o.withColumn("rn", F.row_number().over(recent)).where("rn = 1").drop("rn").select("id", "amount").write.saveAsTable("out.a")
o.select(
    F.sum("amount").over(recent.rowsBetween(Window.unboundedPreceding, Window.currentRow)).alias("running"),
    F.count("*").over(by).alias("n"),
    F.last("coupon", ignorenulls=True).over(recent).alias("last_coupon"),
    (F.col("qty") / F.max("qty").over(Window.partitionBy())).alias("share"),
    F.ntile(4).over(Window().orderBy("amount")).alias("quartile"),
    F.nth_value("status", 2).over(recent).alias("second"),
    F.expr("avg(qty) over (partition by day order by id)").alias("mean"),
    F.collect_list(F.struct("id", "qty")).over(Window.partitionBy(["day", "status"])).alias("all"),
).write.saveAsTable("out.b")

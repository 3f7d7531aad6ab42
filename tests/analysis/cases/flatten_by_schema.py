def flatten(df):
    nested = {f.name: f.dataType for f in df.schema.fields if isinstance(f.dataType, (T.ArrayType, T.StructType))}
    while len(nested) != 0:
        name = list(nested.keys())[0]
        if type(nested[name]) == T.StructType:
            df = df.select("*", *[F.col(name + "." + k).alias(name + "_" + k) for k in [n.name for n in nested[name]]]).drop(name)
        else:
            df = df.withColumn(name, F.explode_outer(name))
        nested = {f.name: f.dataType for f in df.schema.fields if type(f.dataType) in (T.ArrayType, T.StructType)}
    return df


def leaves(schema, prefix=""):
    for field in schema:
        if field.dataType.typeName() == "struct":
            yield from leaves(field.dataType, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name


o, c = spark.table("shop.orders"), spark.table("shop.customers")
flatten(o).write.saveAsTable("out.a")
o.select([F.col(p).alias(p.replace(".", "__")) for p in leaves(o.schema)]).write.saveAsTable("out.b")
c.select([F.trim(n).alias(n) if t == "string" else n for n, t in c.dtypes]).write.saveAsTable("out.c")
c.select([f.name for f in c.schema if isinstance(f.dataType, T.NumericType)]).write.saveAsTable("out.d")
c.select(*(F.col(f.name).cast(o.schema["id"].dataType) for f in c.schema.fields if f.dataType == T.LongType() or str(f.dataType) == "DoubleType()")).write.saveAsTable("out.e")
c.toDF(*[n.upper() + "_x" for n in c.columns]).write.saveAsTable("out.f")
o.select([n for n, t in dict(o.dtypes).items() if not t.startswith(("array", "struct", "map"))]).write.saveAsTable("out.g")
o.select(o.colRegex("`.*id`")).write.saveAsTable("out.h")
if "email" in c.columns and "phone" not in c.schema.names and len(c.schema) > 3:
    c.select(sorted(set(c.columns) & set(o.columns))).write.saveAsTable("out.i")
c.to(T.StructType([T.StructField("score", T.StringType()), T.StructField("name", T.StringType()), T.StructField("other", T.StringType())])).write.saveAsTable("out.j")

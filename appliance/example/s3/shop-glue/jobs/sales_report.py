from shoplib import Pipeline

pipeline = Pipeline("SOURCE_DB", "TARGET_DB")
mart = pipeline.args["SOURCE_DB"]

pipeline.spark.sql(f"""
    INSERT OVERWRITE TABLE {pipeline.args["TARGET_DB"]}.sales_report
    SELECT
        f.order_date,
        c.country,
        c.segment,
        SUM(f.amount_eur) AS revenue,
        SUM(f.amount_eur - f.cost_eur) AS margin,
        COUNT(DISTINCT f.customer_id) AS buyers
    FROM {mart}.order_facts f
    JOIN {mart}.customer_360 c ON c.customer_id = f.customer_id
    GROUP BY f.order_date, c.country, c.segment
""")

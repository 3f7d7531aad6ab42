WITH costs AS (
    SELECT order_id, SUM(line_cost) AS cost_eur, SUM(quantity) AS items
    FROM {db}.order_lines
    GROUP BY order_id
)
SELECT
    o.order_id,
    o.customer_id,
    TO_DATE(o.ordered_at) AS order_date,
    o.channel,
    o.amount * fx.to_eur AS amount_eur,
    c.cost_eur,
    c.items
FROM {db}.orders o
JOIN {db}.fx_rates fx ON fx.currency = o.currency AND fx.rate_date = TO_DATE(o.ordered_at)
LEFT JOIN costs c ON c.order_id = o.order_id
WHERE o.status <> 'cancelled'

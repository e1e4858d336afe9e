-- New orders, changed ones and cancelled ones. One customer has moved.
COPY (SELECT order_id + 29500 AS order_id, DATE '2026-03-01' AS ordered_on, customer_id, product, 2 AS quantity, price,
             status, revision
      FROM 'landing/orders/1.csv' WHERE order_id <= 300
      UNION ALL
      SELECT * REPLACE (quantity + 1 AS quantity, if(order_id % 1000 = 1, 'cancelled', status) AS status, 2 AS revision)
      FROM 'landing/orders/1.csv' WHERE order_id % 1000 IN (1, 2))
  TO 'landing/orders/2.csv';
COPY (SELECT 7 AS customer_id, 'Tain' AS city, DATE '2026-03-01' AS since) TO 'landing/customers/2.jsonl';

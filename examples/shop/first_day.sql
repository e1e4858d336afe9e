-- Writes a made-up shop's files. The orders have flaws: repeated rows, untidy codes and quantities of zero.
COPY (FROM VALUES ('OAT', 'oatcakes', 'bakery'), ('HON', 'heather honey', 'larder'), ('TRO', 'smoked trout', 'fish'),
                  ('TEA', 'tea', 'larder') AS products(product_id, name, aisle))
  TO 'landing/products/all.csv';
COPY (SELECT id AS customer_id, ['Oban', 'Perth', 'Wick'][1 + id % 3] AS city, DATE '2025-01-01' AS since
      FROM range(1, 501) AS r(id))
  TO 'landing/customers/1.jsonl';
COPY (SELECT id AS order_id, DATE '2026-01-01' + CAST((id - 1) // 500 AS INT) AS ordered_on,
             nullif(id * 7 % 501, 0) AS customer_id, ['OAT', 'hon', ' TRO', 'Tea'][item] AS product,
             if(id % 97 = 0, 0, 1 + id % 3) AS quantity, [2.40, 7.50, 9.25, 3.80][item] AS price,
             'placed' AS status, 1 AS revision
      FROM (SELECT id, 1 + id * id % 7 % 4 + if(id % 5 = 0 AND id * id % 7 % 4 = 0, 3, 0) AS item
            FROM (FROM range(1, 29501) UNION ALL FROM range(50, 29501, 50)) AS r(id))
      ORDER BY id)
  TO 'landing/orders/1.csv';

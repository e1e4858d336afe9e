-- Bronze keeps the files' rows as they came.
CREATE OR REFRESH STREAMING TABLE bronze.orders AS
  SELECT *, _metadata.file_name AS source_file, now() AS loaded_at
  FROM STREAM read_files('landing/orders/', format => 'csv');
CREATE OR REFRESH STREAMING TABLE bronze.customers AS
  SELECT * FROM STREAM read_files('landing/customers/', format => 'json');
CREATE OR REFRESH STREAMING TABLE bronze.products AS
  SELECT * FROM STREAM read_files('landing/products/', format => 'csv');

-- Silver has each order once, as it last stood, and every address that a customer has had.
CREATE OR REFRESH STREAMING TABLE silver.orders (
    CONSTRAINT has_quantity EXPECT (quantity > 0) ON VIOLATION DROP ROW,
    CONSTRAINT has_price EXPECT (price IS NOT NULL) ON VIOLATION FAIL UPDATE,
    CONSTRAINT is_signed_in EXPECT (customer_id IS NOT NULL))
  USING DELTA TBLPROPERTIES (delta.enableChangeDataFeed = true);
APPLY CHANGES INTO silver.orders
  FROM (SELECT order_id, ordered_on, customer_id, upper(trim(product)) AS product_id, quantity,
               CAST(price AS DECIMAL(8,2)) AS price, status, revision
        FROM STREAM bronze.orders)
  KEYS (order_id) APPLY AS DELETE WHEN status = 'cancelled' SEQUENCE BY revision COLUMNS * EXCEPT (status);
APPLY CHANGES INTO silver.customers FROM STREAM bronze.customers
  KEYS (customer_id) SEQUENCE BY since COLUMNS customer_id, city STORED AS SCD TYPE 2;

-- Gold is a star: one table of facts, and a dimension for each of its keys.
CREATE OR REFRESH MATERIALIZED VIEW gold.dim_product AS SELECT product_id, name, aisle FROM bronze.products;
CREATE OR REFRESH MATERIALIZED VIEW gold.dim_customer AS
  SELECT customer_id || '/' || __START_AT AS customer_key, customer_id, city,
         __START_AT AS valid_from, __END_AT AS valid_until
  FROM silver.customers;
CREATE OR REFRESH MATERIALIZED VIEW gold.dim_date AS
  SELECT ordered_on AS day, strftime(ordered_on, '%Y-%m') AS month, dayname(ordered_on) AS weekday
  FROM silver.orders GROUP BY ALL;
CREATE OR REFRESH MATERIALIZED VIEW gold.fact_sales PARTITIONED BY (month(day)) AS
  SELECT order_id, ordered_on AS day, customer_key, product_id, quantity, quantity * price AS revenue
  FROM silver.orders AS o LEFT JOIN gold.dim_customer AS c
    ON c.customer_id = o.customer_id AND ordered_on >= valid_from AND ordered_on < coalesce(valid_until, 'infinity');
CREATE OR REFRESH MATERIALIZED VIEW gold.revenue AS
  SELECT strftime(day, '%Y-%m') AS month, name AS product, count(*) AS orders, sum(revenue) AS revenue
  FROM gold.fact_sales JOIN gold.dim_product USING (product_id) GROUP BY ALL;

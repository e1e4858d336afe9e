"""Streams from real Kafka and RabbitMQ on loopback. `make queues` runs these."""

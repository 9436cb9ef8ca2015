coordctl move etl root.urgent

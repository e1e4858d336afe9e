import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Capture SETTINGS BROKER TOPIC sends a database's changes to Kafka until its standard input ends. */
public class Capture {
  public static void main(String[] args) throws Exception {
    var settings = new Properties();
    settings.load(new FileReader(args[0]));
    var text = new StringSerializer();
    var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", args[1]), text, text);
    var engine =
        DebeziumEngine.create(Json.class)
            .using(settings)
            .notifying(event -> producer.send(new ProducerRecord<>(args[2], event.key(), event.value())))
            .using(
                (succeeded, message, error) -> {
                  System.err.println(message);
                  if (error != null) error.printStackTrace();
                  Runtime.getRuntime().halt(1);
                })
            .build();
    new Thread(engine).start();
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }
}

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Throwables;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.spi.type.SqlDate;
import io.trino.spi.type.SqlDecimal;
import io.trino.spi.type.SqlTimestamp;
import io.trino.spi.type.TimeZoneKey;
import io.trino.testing.MaterializedRow;
import io.trino.testing.StandaloneQueryRunner;
import io.trino.testing.TestingSession;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Map;

/** Runs each line of standard input in Trino, and answers as engines.py expects. */
public class Sql {
  public static void main(String[] args) throws Exception {
    PrintStream output = System.out; // Trino takes System.out for its log.
    var session =
        TestingSession.testSessionBuilder()
            .setCatalog("lochan")
            .setSchema("default")
            .setTimeZoneKey(TimeZoneKey.UTC_KEY)
            .build();
    var trino = new StandaloneQueryRunner(session); // It listens on 127.0.0.1.
    trino.installPlugin(new IcebergPlugin());
    var json = new ObjectMapper();
    var input = new BufferedReader(new InputStreamReader(System.in));
    output.println("ready");
    for (String line; (line = input.readLine()) != null; ) {
      try {
        var rows = trino.execute(json.readValue(line, String.class)).getMaterializedRows();
        output.println(json.writeValueAsString(Map.of("rows", rows.stream().map(Sql::plain).toList())));
      } catch (Exception failure) {
        output.println(json.writeValueAsString(Map.of("error", Throwables.getStackTraceAsString(failure))));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  static Object plain(Object value) {
    return switch (value) {
      case MaterializedRow row -> row.getFields().stream().map(Sql::plain).toList();
      case SqlDecimal decimal -> decimal.toBigDecimal();
      case SqlDate date -> date.toString();
      case SqlTimestamp timestamp -> timestamp.toLocalDateTime().toString();
      case null, default -> value;
    };
  }
}

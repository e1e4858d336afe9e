import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;

/** Runs each line of standard input in Flink, in the mode given, and answers as engines.py expects. */
public class Sql {
  static final Map<String, String> SETTINGS =
      Map.of(
          "parallelism.default", "1",
          "restart-strategy.type", "none",
          // Hadoop keeps the first job's class loader.
          "classloader.check-leaked-classloader", "false",
          "table.dml-sync", "true",
          "jobmanager.bind-host", "127.0.0.1",
          "jobmanager.rpc.address", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "taskmanager.host", "127.0.0.1",
          "rest.bind-address", "127.0.0.1",
          "rest.address", "127.0.0.1");

  public static void main(String[] args) throws Exception {
    var settings = Configuration.fromMap(SETTINGS);
    settings.setString("execution.runtime-mode", args[0]);
    if (args[0].equals("streaming")) settings.setString("execution.checkpointing.interval", "500 ms");
    // One cluster serves every job. That of a single job can stop before its result has been fetched.
    var cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setNumSlotsPerTaskManager(2)
                .withRandomPorts()
                .build());
    cluster.start();
    settings.setString("execution.target", "remote");
    settings.setString("rest.port", String.valueOf(cluster.getRestAddress().get().getPort()));
    var flink = TableEnvironment.create(settings);
    var json = new ObjectMapper();
    var input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("ready");
    for (String line; (line = input.readLine()) != null; ) {
      try {
        var found = flink.executeSql(json.readValue(line, String.class)).collect();
        List<Object> rows = new ArrayList<>();
        found.forEachRemaining(row -> rows.add(plain(row)));
        System.out.println(json.writeValueAsString(Map.of("rows", rows)));
      } catch (Exception failure) {
        var trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        System.out.println(json.writeValueAsString(Map.of("error", trace.toString())));
      }
    }
    System.exit(0);
  }

  static Object plain(Object value) {
    if (value instanceof Row row) {
      return IntStream.range(0, row.getArity()).mapToObj(i -> plain(row.getField(i))).toList();
    }
    return value instanceof Temporal ? value.toString() : value;
  }
}

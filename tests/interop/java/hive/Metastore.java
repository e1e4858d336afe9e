import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;

/**
 * An empty Hive Metastore on the port given, until standard input ends. It prints "ready".
 * It listens on every address, so run it only by namespace.py.
 */
public class Metastore {
  public static void main(String[] args) throws Exception {
    // Each thread of the server reads its settings anew, and finds these.
    Map.of(
            "javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true",
            "datanucleus.schema.autoCreateAll", "true",
            "metastore.schema.verification", "false",
            "metastore.warehouse.dir", Path.of("warehouse").toUri().toString(),
            // The defaults of these two are classes of Hive's query engine.
            "metastore.expression.proxy", "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always", "org.apache.hadoop.hive.metastore.events.EventCleanerTask")
        .forEach(System::setProperty);
    Configuration settings = MetastoreConf.newMetastoreConf();
    TxnDbUtil.prepDb(settings); // The tables that hold locks.

    int port = Integer.parseInt(args[0]);
    Thread.ofPlatform().daemon().start(() -> serve(port, settings));
    awaitPort(port);
    System.out.println("ready");
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }

  static void serve(int port, Configuration settings) {
    try {
      HiveMetaStore.startMetaStore(port, HadoopThriftAuthBridge.getBridge(), settings);
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  static void awaitPort(int port) throws InterruptedException {
    while (true) {
      try {
        new Socket("127.0.0.1", port).close();
        return;
      } catch (IOException notYet) {
        Thread.sleep(100);
      }
    }
  }
}

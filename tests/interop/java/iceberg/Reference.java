// Reference.java FOLDER: Iceberg's reference REST server on loopback, with its catalog and its warehouse in FOLDER.
// Prints its address, and ends when its standard input does.
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

public class Reference {
  public static void main(String[] args) throws Exception {
    var catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize("reference", Map.of(
        "uri", "jdbc:sqlite:" + args[0] + "/catalog.db",
        "warehouse", "file://" + args[0] + "/warehouse",
        "clients", "1", // SQLite has one writer at a time.
        "jdbc.schema-version", "V1",
        "jdbc.strict-mode", "true"));
    var routes = new ServletContextHandler();
    routes.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
    var server = new Server(new InetSocketAddress("127.0.0.1", 0));
    server.setHandler(routes);
    server.start();
    System.out.println("http://127.0.0.1:" + server.getURI().getPort());
    System.in.readAllBytes();
    System.exit(0);
  }
}

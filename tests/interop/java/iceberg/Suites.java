// Suites.java tables|views URL TOKEN: runs one of Iceberg's suites on a REST catalog, emptied before each test.
// Prints a line of JSON for each test: its name, its status and why.
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.CatalogTests;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.view.ViewCatalogTests;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

public class Suites {
  static String url;
  static String token;

  public static void main(String[] args) {
    url = args[1];
    token = args[2];
    var suite = DiscoverySelectors.selectClass(args[0].equals("tables") ? Tables.class : Views.class);
    LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request().selectors(suite).build(), new Report());
    System.exit(0);
  }

  static RESTCatalog connect(String name, Map<String, String> more) {
    var properties = new HashMap<>(Map.of("uri", url, "token", token, "rest-page-size", "2"));
    // The suites expect these of the client's configuration.
    for (int n = 1; n <= 3; n++) {
      properties.put("table-default.default-key" + n, "catalog-default-key" + n);
      properties.put("view-default.key" + n, "catalog-default-key" + n);
    }
    properties.put("table-default.override-key3", "catalog-default-key3");
    for (int n = 3; n <= 4; n++) {
      properties.put("table-override.override-key" + n, "catalog-override-key" + n);
      properties.put("view-override.key" + n, "catalog-override-key" + n);
    }
    properties.putAll(more);
    var catalog = new RESTCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(name, properties);
    return catalog;
  }

  static RESTCatalog emptied() {
    RESTCatalog catalog = connect("lochan", Map.of());
    dropBelow(catalog, Namespace.empty());
    return catalog;
  }

  static void dropBelow(RESTCatalog catalog, Namespace parent) {
    for (Namespace space : catalog.listNamespaces(parent)) {
      dropBelow(catalog, space);
      catalog.listViews(space).forEach(catalog::dropView);
      catalog.listTables(space).forEach(table -> catalog.dropTable(table, false));
      if (!space.equals(Namespace.of("default"))) catalog.dropNamespace(space);
    }
  }

  static class Tables extends CatalogTests<RESTCatalog> {
    final RESTCatalog catalog = emptied();
    @TempDir Path folder;

    @AfterEach void close() throws IOException { catalog.close(); }

    @Override protected RESTCatalog catalog() { return catalog; }
    @Override protected RESTCatalog initCatalog(String name, Map<String, String> more) { return connect(name, more); }
    @Override protected boolean requiresNamespaceCreate() { return true; }
    @Override protected boolean supportsNestedNamespaces() { return true; }
    @Override protected boolean supportsServerSideRetry() { return true; }
    @Override protected boolean supportsVariant() { return true; }

    @Override protected String baseTableLocation(TableIdentifier table) {
      return "file:" + folder.resolve(table.toString());
    }
  }

  static class Views extends ViewCatalogTests<RESTCatalog> {
    final RESTCatalog catalog = emptied();

    @AfterEach void close() throws IOException { catalog.close(); }

    @Override protected RESTCatalog catalog() { return catalog; }
    @Override protected RESTCatalog tableCatalog() { return catalog; }
    @Override protected boolean requiresNamespaceCreate() { return true; }
    @Override protected boolean supportsServerSideRetry() { return true; }
  }

  static class Report implements TestExecutionListener {
    @Override public void executionSkipped(TestIdentifier test, String reason) { print(test, "DISABLED", reason); }

    @Override public void executionFinished(TestIdentifier test, TestExecutionResult result) {
      var trace = new StringWriter();
      result.getThrowable().ifPresent(error -> error.printStackTrace(new PrintWriter(trace)));
      if (test.isTest() || result.getThrowable().isPresent()) print(test, result.getStatus().name(), trace.toString());
    }

    static void print(TestIdentifier test, String status, String why) {
      System.out.println(JsonUtil.mapper().valueToTree(List.of(test.getLegacyReportingName(), status, why)).toString());
    }
  }
}

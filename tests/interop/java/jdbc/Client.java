// JDBC for a test to drive. Each line in is a call, as JSON: [method, text, ...]. Each line out is [error, result].
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;

public class Client {
  static Connection connection;

  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    for (var lines = new Scanner(System.in, StandardCharsets.UTF_8); lines.hasNextLine(); ) {
      Object[] answer = {null, null};
      try {
        answer[1] = call(json.readTree(lines.nextLine()));
      } catch (SQLException | RuntimeException error) {
        answer[0] = describe(error);
      }
      System.out.write(json.writeValueAsBytes(answer));
      System.out.println();
    }
    System.exit(0);
  }

  static String describe(Throwable error) {
    return error + (error.getCause() == null ? "" : "\n" + describe(error.getCause()));
  }

  static Object call(JsonNode call) throws SQLException {
    String text = call.path(1).textValue();
    switch (call.get(0).asText()) {
      case "connect":
        connection = DriverManager.getConnection(text);
        return null;
      case "close":
        connection.close();
        return null;
      case "query":
        try (var statement = connection.createStatement()) {
          return rows(statement.executeQuery(text));
        }
      case "update":
        try (var statement = connection.createStatement()) {
          return statement.executeUpdate(text);
        }
      case "execute":
        try (var statement = connection.createStatement()) {
          return statement.execute(text) ? rows(statement.getResultSet()) : statement.getUpdateCount();
        }
      case "preparedQuery", "preparedUpdate":
        try (var statement = connection.prepareStatement(text)) {
          var results = new ArrayList<>();
          for (JsonNode values : call.get(2)) {
            bind(statement, values);
            boolean isQuery = call.get(0).asText().equals("preparedQuery");
            results.add(isQuery ? rows(statement.executeQuery()) : statement.executeUpdate());
          }
          return results;
        }
      case "batch":
        try (var statement = connection.prepareStatement(text)) {
          for (JsonNode values : call.get(2)) {
            bind(statement, values);
            statement.addBatch();
          }
          return Arrays.stream(statement.executeBatch()).sum();
        }
      case "getDatabaseProductName":
        return connection.getMetaData().getDatabaseProductName();
      case "abilities":
        var about = connection.getMetaData();
        return List.of(
            about.supportsTransactions(),
            about.supportsBatchUpdates(),
            about.supportsOuterJoins(),
            about.supportsResultSetType(ResultSet.TYPE_FORWARD_ONLY),
            about.getDefaultTransactionIsolation(),
            about.getMaxTableNameLength());
      case "getCatalogs":
        return rows(connection.getMetaData().getCatalogs());
      case "getSchemas":
        return rows(connection.getMetaData().getSchemas());
      case "getTables":
        return rows(connection.getMetaData().getTables(null, text, call.get(2).textValue(), null));
      case "getColumns":
        return rows(connection.getMetaData().getColumns(null, text, call.get(2).textValue(), null));
      default:
        throw new IllegalArgumentException(call.toString());
    }
  }

  // Each value is [the name of its Python type, its text].
  static void bind(PreparedStatement statement, JsonNode values) throws SQLException {
    for (int at = 1; at <= values.size(); at++) {
      String text = values.get(at - 1).get(1).asText();
      switch (values.get(at - 1).get(0).asText()) {
        case "NoneType" -> statement.setNull(at, Types.NULL);
        case "bool" -> statement.setBoolean(at, Boolean.parseBoolean(text));
        case "int" -> statement.setLong(at, Long.parseLong(text));
        case "float" -> statement.setDouble(at, Double.parseDouble(text));
        case "Decimal" -> statement.setBigDecimal(at, new BigDecimal(text));
        case "date" -> statement.setDate(at, Date.valueOf(text));
        case "datetime" -> statement.setTimestamp(at, Timestamp.valueOf(text));
        default -> statement.setString(at, text);
      }
    }
  }

  static List<Map<String, Object>> rows(ResultSet found) throws SQLException {
    try (found) {
      var columns = found.getMetaData();
      var rows = new ArrayList<Map<String, Object>>();
      while (found.next()) {
        var row = new LinkedHashMap<String, Object>();
        for (int at = 1; at <= columns.getColumnCount(); at++) {
          // The driver's getObject is "not implemented" for a timestamp with a zone.
          boolean hasZone = columns.getColumnType(at) == Types.TIMESTAMP_WITH_TIMEZONE;
          row.put(columns.getColumnLabel(at), plain(hasZone ? found.getTimestamp(at) : found.getObject(at)));
        }
        rows.add(row);
      }
      return rows;
    }
  }

  static Object plain(Object value) throws SQLException {
    return switch (value) {
      case null -> null;
      case Number number -> number;
      case Boolean truth -> truth;
      case byte[] bytes -> HexFormat.of().formatHex(bytes);
      case java.sql.Array items -> items.getArray();
      default -> value.toString();
    };
  }
}

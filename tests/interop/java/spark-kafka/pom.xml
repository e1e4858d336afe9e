<!-- What Spark needs to read Kafka. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lochan.tests</groupId>
  <artifactId>spark-kafka</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql-kafka-0-10_2.13</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>

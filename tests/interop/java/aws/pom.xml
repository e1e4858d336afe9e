<!-- What Spark needs, beyond its own environment, for Iceberg tables on S3. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lochan.tests</groupId>
  <artifactId>aws</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-aws-bundle</artifactId>
      <version>1.12.0</version>
    </dependency>
  </dependencies>
</project>

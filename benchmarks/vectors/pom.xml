<?xml version="1.0" encoding="UTF-8"?>
<!-- The libraries that the programs in this folder drive. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lanner</groupId>
  <artifactId>vectors</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.lucene</groupId><artifactId>lucene-core</artifactId><version>10.3.1</version>
    </dependency>
  </dependencies>
</project>

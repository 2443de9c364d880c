// What Spark's parser reads, and Databricks does, but Spark with Delta would refuse.
package databricksrun

import org.apache.spark.sql.{Row, SparkSession}
import org.apache.spark.sql.catalyst.{InternalRow, TableIdentifier}
import org.apache.spark.sql.catalyst.analysis.{UnresolvedAttribute, UnresolvedFunction, UnresolvedTable}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.json.SchemaOfJsonEvaluator
import org.apache.spark.sql.catalyst.expressions.variant.VariantGet
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.UnaryLike
import org.apache.spark.sql.catalyst.util.quoteIdentifier
import org.apache.spark.sql.delta.{DeltaLog, DeltaOperations}
import org.apache.spark.sql.execution.command.LeafRunnableCommand
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

object Dialect {
  def rules: PartialFunction[Any, Any] = {
    case SemiStructuredExtract(value, path) => JsonPath(value, path)
    case call: UnresolvedFunction if call.nameParts.head.equalsIgnoreCase("schema_of_json") && isOfAColumn(call) =>
      SchemaOfEachJson(call.arguments.head)
    case column: ColumnDefinition if column.identityColumnSpec.nonEmpty => asDeltaIdentity(column)
    case column: ColumnDefinition if column.generationExpression.nonEmpty =>
      val metadata = metadataOf(column).putString("delta.generationExpression", column.generationExpression.get)
      column.copy(generationExpression = None, metadata = metadata.build())
    // Databricks does not enforce keys either.
    case table: UnresolvedTableSpec =>
      table.copy(constraints = table.constraints.filter(_.isInstanceOf[CheckConstraint]))
    case AlterColumns(table: UnresolvedTable, Seq(change)) if change.newNullability.contains(false) =>
      SetNotNull(table.multipartIdentifier, change.column.name)
  }

  private def isOfAColumn(call: UnresolvedFunction) =
    call.arguments.size == 1 && call.exists(_.isInstanceOf[UnresolvedAttribute])

  private def metadataOf(column: ColumnDefinition) = new MetadataBuilder().withMetadata(column.metadata)

  private def asDeltaIdentity(column: ColumnDefinition): ColumnDefinition = {
    val identity = column.identityColumnSpec.get
    val metadata = metadataOf(column)
      .putLong("delta.identity.start", identity.getStart)
      .putLong("delta.identity.step", identity.getStep)
      .putBoolean("delta.identity.allowExplicitInsert", identity.isAllowExplicitInsert)
    column.copy(identityColumnSpec = None, metadata = metadata.build())
  }
}

// value:field.path, which Spark has for a VARIANT only, and Databricks for JSON in a string too.
case class JsonPath(child: Expression, path: String) extends RuntimeReplaceable with UnaryLike[Expression] {
  override lazy val replacement: Expression =
    if (child.dataType == VariantType) VariantGet(child, Literal(path), VariantType, failOnError = true)
    else GetJsonObject(child, Literal(path))
  override protected def withNewChildInternal(other: Expression): Expression = copy(child = other)
}

// The value of current_catalog() or current_schema(). A literal would give its column another name.
case class CurrentName(override val prettyName: String, name: String) extends LeafExpression with CodegenFallback {
  override def dataType: DataType = StringType
  override def nullable: Boolean = false
  override def foldable: Boolean = true
  override def eval(row: InternalRow): Any = UTF8String.fromString(name)
}

// schema_of_json(), which Spark has for a constant only.
case class SchemaOfEachJson(child: Expression) extends UnaryExpression with CodegenFallback {
  @transient private lazy val evaluator = SchemaOfJsonEvaluator(Map.empty)
  override def dataType: DataType = StringType
  override def prettyName: String = "schema_of_json"
  override protected def nullSafeEval(json: Any): Any = evaluator.evaluate(json.asInstanceOf[UTF8String])
  override protected def withNewChildInternal(other: Expression): Expression = copy(child = other)
}

// ALTER TABLE ... ALTER COLUMN ... SET NOT NULL. Delta enforces the constraint, but can't add it to a table.
case class SetNotNull(table: Seq[String], column: Seq[String]) extends LeafRunnableCommand {
  override def run(session: SparkSession): Seq[Row] = {
    val transaction = DeltaLog.forTable(session, TableIdentifier(table.last, table.init.lastOption)).startTransaction()
    val schema = transaction.metadata.schema
    val name = column.mkString(".")
    def isIt(field: StructField) = field.name.equalsIgnoreCase(name)
    require(schema.exists(isIt), s"SET NOT NULL needs a top-level column of a Delta table: $name")
    val rows = session.table(table.map(quoteIdentifier).mkString("."))
    val nulls = rows.where(rows(quoteIdentifier(name)).isNull).count()
    require(nulls == 0, s"$nulls rows in ${table.last} violate the new NOT NULL constraint on $name")
    val strict = StructType(schema.map(field => field.copy(nullable = field.nullable && !isIt(field))))
    transaction.updateMetadata(transaction.metadata.copy(schemaString = strict.json))
    transaction.commit(Nil, DeltaOperations.ManualUpdate)
    Nil
  }
}

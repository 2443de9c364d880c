// Databricks' SQL on Spark. Spark's and Delta's parsers read the text, and only the plan that they give is changed.
package databricksrun

import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.{FunctionIdentifier, TableIdentifier}
import org.apache.spark.sql.catalyst.analysis._
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.parser._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.SparkSqlParser
import org.apache.spark.sql.execution.command.{CreateSQLFunctionCommand, CreateViewCommand, SetNamespaceCommand}
import org.apache.spark.sql.types.{DataType, StructType}

class Extension extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectParser(new Parser(_, _))
}

class Parser(session: SparkSession, inner: ParserInterface) extends ParserInterface {
  private def names = Names.of(session)
  private def namesIn(text: String) = ViewText.catalogOf(text).fold(names)(Names(_))
  private def adapt(plan: LogicalPlan, names: Names) = new Adapter(session, names).adapt(plan)

  private def nameParts(text: String): Seq[String] = inner.parseMultipartIdentifier(text)

  override def parsePlan(text: String): LogicalPlan = adapt(inner.parsePlan(text), namesIn(text))
  // Delta's parser drops the parameters, so a statement that has any goes straight to Spark's.
  override def parsePlanWithParameters(text: String, parameters: ParameterContext): LogicalPlan = parameters match {
    case NamedParameterContext(values) if values.isEmpty => parsePlan(text)
    case PositionalParameterContext(values) if values.isEmpty => parsePlan(text)
    case _ => adapt(new SparkSqlParser().parsePlanWithParameters(text, parameters), names)
  }
  // Spark calls it for the text of a view, each time that the view is read.
  override def parseQuery(text: String): LogicalPlan =
    adapt(inner.parseQuery(text), Names(ViewText.catalogOf(text).getOrElse(Names.DefaultCatalog)))
  override def parseExpression(text: String): Expression =
    new Adapter(session, namesIn(text)).adapt(inner.parseExpression(text))
  override def parseMultipartIdentifier(text: String): Seq[String] = names.table(nameParts(text))
  override def parseTableIdentifier(text: String): TableIdentifier = names.identifier(nameParts(text))
  override def parseFunctionIdentifier(text: String): FunctionIdentifier = inner.parseFunctionIdentifier(text)
  override def parseRoutineParam(text: String): StructType = inner.parseRoutineParam(text)
  override def parseTableSchema(text: String): StructType = inner.parseTableSchema(text)
  override def parseDataType(text: String): DataType = inner.parseDataType(text)
}

// The names in a view or a function start from the catalog that was current when it was made. A comment keeps that.
object ViewText {
  def mark(text: String, catalog: String): String = s"/* in catalog $catalog */ $text"
  def catalogOf(text: String): Option[String] = text match {
    case s"/* in catalog $catalog */ $_" => Some(catalog)
    case _ => None
  }
}

// Adapts one statement.
class Adapter(session: SparkSession, names: Names) {
  private val qualifiedTables = scala.collection.mutable.Set[Seq[String]]()

  def adapt[T <: TreeNode[_]](tree: T): T = {
    val adapted = everywhere(tree, storedNames.orElse(currentNames).orElse(Dialect.rules))
    (if (qualifiedTables.isEmpty) adapted else everywhere(adapted, qualifiedColumns)).asInstanceOf[T]
  }

  // Spark's own transform() passes over what is not a child, such as a WITH clause or the target of an INSERT.
  private def everywhere(value: Any, rule: PartialFunction[Any, Any]): Any = {
    def inEach(items: Seq[Any]): Option[Seq[Any]] = {
      val changed = items.toList.map(everywhere(_, rule))
      Option.unless(changed.corresponds(items)(_.asInstanceOf[AnyRef] eq _.asInstanceOf[AnyRef]))(changed)
    }
    val rebuilt = value match {
      case node: TreeNode[_] =>
        inEach(node.productIterator.toSeq).map(parts => node.makeCopy(parts.map(_.asInstanceOf[AnyRef]).toArray))
      case items: Seq[_] => inEach(items)
      case Some(item) => inEach(Seq(item)).map(_.headOption)
      case (a, b) => inEach(Seq(a, b)).map(parts => (parts(0), parts(1)))
      case (a, b, c) => inEach(Seq(a, b, c)).map(parts => (parts(0), parts(1), parts(2)))
      case _ => None
    }
    (rebuilt.getOrElse(value), rule.lift(rebuilt.getOrElse(value))) match {
      case (old: LogicalPlan, Some(plan: LogicalPlan)) => plan.copyTagsFrom(old); plan
      case (old, replacement) => replacement.getOrElse(old)
    }
  }

  private def storedNames: PartialFunction[Any, Any] = {
    case node: UnresolvedRelation =>
      if (node.multipartIdentifier.size > 1) qualifiedTables += node.multipartIdentifier.map(_.toLowerCase)
      node.copy(multipartIdentifier = names.table(node.multipartIdentifier))
    case node: UnresolvedTable => node.copy(multipartIdentifier = names.table(node.multipartIdentifier))
    case node: UnresolvedView => node.copy(multipartIdentifier = names.table(node.multipartIdentifier))
    case node: UnresolvedTableOrView => node.copy(multipartIdentifier = names.table(node.multipartIdentifier))
    case node: UnresolvedIdentifier => node.copy(nameParts = names.table(node.nameParts))
    case node: UnresolvedFunctionName => node.copy(multipartIdentifier = names.table(node.multipartIdentifier))
    case node: UnresolvedFunction if node.nameParts.size > 1 => node.copy(nameParts = names.table(node.nameParts))
    case node: UnresolvedTableValuedFunction => node.copy(name = names.table(node.name))
    case node: UnresolvedNamespace => node.copy(multipartIdentifier = names.schema(node.multipartIdentifier))
    case node: SetNamespaceCommand => node.copy(namespace = names.schema(node.namespace).takeRight(1))
    case node: RenameTable => node.copy(newName = names.table(node.newName).takeRight(2))
    case name: TableIdentifier => names.table(name)
    // IDENTIFIER(...), whose name is known only later.
    case node: PlanWithUnresolvedIdentifier =>
      node.copy(planBuilder = (name, plans) => adapt(node.planBuilder(name, plans)))
    case node: CreateView => node.copy(originalText = node.originalText.map(marked))
    case node: CreateViewCommand => node.copy(originalText = node.originalText.map(marked))
    case node: AlterViewAs => node.copy(originalText = marked(node.originalText))
    case node: CreateUserDefinedFunction =>
      node.copy(exprText = node.exprText.map(marked), queryText = node.queryText.map(marked))
    case node: CreateSQLFunctionCommand =>
      node.copy(exprText = node.exprText.map(marked), queryText = node.queryText.map(marked))
  }

  private def marked(text: String) = ViewText.mark(text, names.current)

  private def currentNames: PartialFunction[Any, Any] = {
    def isCall(node: UnresolvedFunction, functions: String*) = functions.exists(node.nameParts.head.equalsIgnoreCase)
    def current = Names.split(session.sessionState.catalog.getCurrentDatabase)
    locally[PartialFunction[Any, Any]] {
      case node: UnresolvedFunction if isCall(node, "current_catalog") => CurrentName("current_catalog", current._1)
      case node: UnresolvedFunction if isCall(node, "current_schema", "current_database") =>
        CurrentName("current_schema", current._2)
    }
  }

  // In "SELECT shop.orders.id FROM shop.orders", both get the stored name. Any other a.b.c is a struct's field.
  private def qualifiedColumns: PartialFunction[Any, Any] = {
    def stored(parts: Seq[String]) = qualifiedTables
      .find(parts.map(_.toLowerCase).startsWith(_))
      .fold(parts)(table => names.table(table) ++ parts.drop(table.size))
    locally[PartialFunction[Any, Any]] {
      case column: UnresolvedAttribute if column.nameParts.size > 2 => UnresolvedAttribute(stored(column.nameParts))
      case UnresolvedStar(Some(table)) => UnresolvedStar(Some(stored(table)))
    }
  }
}

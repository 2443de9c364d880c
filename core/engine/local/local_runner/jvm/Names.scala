// Catalogs. Delta works only in Spark's own catalog, so the schema CATALOG.SCHEMA is stored there as CATALOG__SCHEMA.
// Those of the default catalog keep their names. The current catalog is that of the current schema.
package databricksrun

import java.io.File
import java.util.Locale

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.TableIdentifier

object Names {
  val DefaultCatalog = "workspace"
  private val Stored = "spark_catalog"
  private val Separator = "__"

  // catalogs.py keeps a folder for each.
  private def catalogs: Seq[String] = new File(Server.setting("catalogs")).list().toSeq

  // The metastore allows no hyphen in a name.
  private def encode(name: String): String = name.toLowerCase(Locale.ROOT).replace("-", "_0_")
  private def prefix(catalog: String): String = if (catalog == DefaultCatalog) "" else encode(catalog) + Separator

  // The catalog and the schema that a stored schema stands for.
  def split(stored: String): (String, String) = {
    val owner = catalogs.filter(_ != DefaultCatalog).find(catalog => stored.startsWith(prefix(catalog)))
    val catalog = owner.getOrElse(DefaultCatalog)
    (catalog, stored.stripPrefix(prefix(catalog)).replace("_0_", "-"))
  }

  // Most workspaces have these.
  def addBuiltInCatalogs(session: SparkSession): Unit = {
    val builtIn = Seq(DefaultCatalog, "main", "hive_metastore")
    for (catalog <- builtIn) {
      new File(Server.setting("catalogs"), catalog).mkdirs()
      session.sql(s"CREATE SCHEMA IF NOT EXISTS $catalog.default")
    }
  }

  def of(session: SparkSession): Names = Names(split(session.sessionState.catalog.getCurrentDatabase)._1)
}

// Turns names as they are written into names as they are stored. Doing so twice changes nothing.
case class Names(current: String) {
  import Names._

  def isCatalog(name: String): Boolean = catalogs.exists(_.equalsIgnoreCase(name))

  def schema(parts: Seq[String]): Seq[String] = parts match {
    case Seq(name) if split(name)._1 != DefaultCatalog => Seq(Stored, name)
    case Seq(name) => schema(Seq(current, name))
    case Seq(Stored, _) => parts
    case Seq(catalog, name) if catalog != DefaultCatalog && split(name)._1 == catalog => Seq(Stored, name)
    case Seq(catalog, name) if isCatalog(catalog) =>
      Seq(Stored, prefix(catalog.toLowerCase(Locale.ROOT)) + encode(name))
    case Seq(catalog, _) =>
      throw new IllegalArgumentException(
        s"[NO_SUCH_CATALOG_EXCEPTION] There is no catalog '$catalog' on this machine. " +
          s"Make it with: databricks-run sql --local --env ${Server.setting("env")} 'CREATE CATALOG `$catalog`'")
    case _ => parts
  }

  // Also for a view or a function.
  def table(parts: Seq[String]): Seq[String] = parts match {
    case Seq(_, path) if path.contains("/") => parts // as in json.`/Volumes/...`
    case Seq(first, _*) if Seq("global_temp", "session", "system", "builtin").exists(first.equalsIgnoreCase) => parts
    case Seq(_, _) | Seq(_, _, _) => schema(parts.init) :+ parts.last
    case _ => parts
  }

  def table(name: TableIdentifier): TableIdentifier =
    if (table(name.nameParts) == name.nameParts) name else identifier(name.nameParts)

  def identifier(parts: Seq[String]): TableIdentifier = {
    val stored = table(parts)
    TableIdentifier(stored.last, stored.init.lastOption)
  }
}

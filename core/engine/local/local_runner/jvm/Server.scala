// The warm Spark: one SparkContext, and a session of its own for each notebook. server.py starts and ends it.
package databricksrun

import java.io.{BufferedReader, IOException, InputStreamReader}
import java.net.{InetAddress, ServerSocket, Socket}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths, StandardCopyOption}
import java.security.MessageDigest
import java.sql.DriverManager
import java.util.UUID
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.atomic.AtomicInteger

import scala.util.{Try, Using}

import org.apache.spark.api.java.JavaSparkContext
import org.apache.spark.sql.catalyst.CurrentUserContext
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.classic.SparkSession
import py4j.{CallbackClient, Gateway, GatewayConnection, GatewayServer, Py4JServerConnection}

object Server {
  val loopback: InetAddress = InetAddress.getByName("127.0.0.1")
  // Every connection must start with it. It is kept in a folder that only its owner can read.
  val token: String = UUID.randomUUID().toString
  private val TokenPatienceMs = 10000
  private val notebooks = new AtomicInteger

  def setting(name: String): String = System.getProperty(s"databricksrun.$name")

  private def inBackground(work: => Unit): Unit = new Thread(() => work).start()

  // Our standard input closes when Spark is no longer needed, or when the process that started us has died.
  private def endWithInput(): Unit = {
    System.in.readAllBytes()
    Try(DriverManager.getConnection("jdbc:derby:;shutdown=true")) // it spares the next start a recovery
    Runtime.getRuntime.halt(0)
  }

  private def hasToken(connection: Socket): Boolean = {
    connection.setSoTimeout(TokenPatienceMs)
    val offered = connection.getInputStream.readNBytes(token.length)
    connection.setSoTimeout(0)
    MessageDigest.isEqual(offered, token.getBytes(UTF_8))
  }

  // A notebook sends the token and its name, and is told the port of its session. That lasts as long as the
  // connection.
  private def serve(connection: Socket, shared: SparkSession): Unit = if (hasToken(connection)) {
    val lines = new BufferedReader(new InputStreamReader(connection.getInputStream, UTF_8))
    val marker = Files.createFile(Paths.get(setting("sessions"), lines.readLine()))
    val notebook = new NotebookSession(shared.newSession())
    notebooks.incrementAndGet()
    try {
      notebook.start()
      connection.getOutputStream.write(s"${notebook.getListeningPort}\n".getBytes(UTF_8))
      lines.read()
    } finally {
      notebook.end()
      if (notebooks.decrementAndGet() == 0) shared.sharedState.cacheManager.clearCache()
      Files.delete(marker)
    }
  }

  def main(arguments: Array[String]): Unit = try {
    inBackground(endWithInput())
    val spark = SparkSession.builder().enableHiveSupport().getOrCreate()
    Names.addBuiltInCatalogs(spark)
    val door = new ServerSocket(0, 0, loopback)
    val draft = Files.writeString(Paths.get(setting("address") + ".new"), s"${door.getLocalPort} $token")
    Files.move(draft, Paths.get(setting("address")), StandardCopyOption.ATOMIC_MOVE)
    while (true) {
      val connection = door.accept()
      inBackground(Using(connection)(serve(_, spark)).failed.filter(!_.isInstanceOf[IOException]).foreach(throw _))
    }
  } catch {
    case failure: Throwable =>
      failure.printStackTrace()
      Runtime.getRuntime.halt(1)
  }
}

// What a notebook's PySpark starts from.
class EntryPoint(val session: SparkSession) {
  val context = new JavaSparkContext(session.sparkContext)
  private def catalog = session.sessionState.catalog

  def currentCatalog: String = Names.split(catalog.getCurrentDatabase)._1
  def currentSchema: String = Names.split(catalog.getCurrentDatabase)._2
  def schemasOf(name: String): Array[String] =
    catalog.listDatabases().map(Names.split).collect { case (`name`, schema) => schema }.toArray
  def storedSchema(name: String): String =
    Names.of(session).schema(CatalystSqlParser.parseMultipartIdentifier(name)).last
}

// A notebook's way into the JVM. Ending it ends all that the notebook has under way, and frees its objects.
class NotebookSession(session: SparkSession)
    extends GatewayServer(new EntryPoint(session), 0, Server.loopback, 0, 0, null,
                          new CallbackClient(0, Server.loopback, Server.token)) {
  private val RetryMs = 5
  private val tag = s"notebook-${UUID.randomUUID()}"
  private val threads = ConcurrentHashMap.newKeySet[Thread]()

  override protected def createConnection(gateway: Gateway, socket: Socket): Py4JServerConnection = {
    val connection = new GatewayConnection(gateway, socket, Server.token, null, getListeners) {
      override def run(): Unit = asNotebook(super.run())
    }
    connection.startConnection()
    connection
  }

  private def asNotebook(work: => Unit): Unit = {
    threads.add(Thread.currentThread())
    SparkSession.setActiveSession(session)
    session.sparkContext.addJobTag(tag)
    CurrentUserContext.CURRENT_USER.set(Server.setting("user"))
    try work
    finally threads.remove(Thread.currentThread())
  }

  // A command such as MERGE is several jobs and then a commit, so its thread has to be stopped too.
  def end(): Unit = {
    shutdown()
    do {
      session.sparkContext.cancelJobsWithTag(tag)
      Thread.sleep(RetryMs)
      threads.forEach(_.interrupt())
    } while (!threads.isEmpty)
    session.streams.active.foreach(query => Try(query.stop()))
  }
}

// Where Spark's paths lead. paths.py has the same rules for Python.
package databricksrun

import java.io.{File, FileNotFoundException, IOException, OutputStream}
import java.net.URI
import java.nio.file.Paths

import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, LocalFileSystem, Path, RawLocalFileSystem}
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.spark.sql.execution.streaming.checkpointing.FileSystemBasedCheckpointFileManager

object Storage {
  private val local = Paths.get(Server.setting("local"))
  private val dbfs = Server.setting("dbfs")

  def plain(path: Path): java.nio.file.Path = Paths.get("/", path.toUri.getPath).normalize()
  def isOurs(path: java.nio.file.Path): Boolean = path.startsWith(local) && path != local

  private def withoutLinks(path: java.nio.file.Path): java.nio.file.Path =
    Try(path.toRealPath()).getOrElse(withoutLinks(path.getParent).resolve(path.getFileName))

  // A link may lead to the user's own files.
  def mayChange(path: java.nio.file.Path): Boolean = isOurs(path) && withoutLinks(path).startsWith(local.toRealPath())

  // For dbfs:/PATH, and for a path without a scheme.
  def inDbfs(path: java.nio.file.Path): File = if (isOurs(path)) path.toFile else new File(dbfs, path.toString)

  // For file:/PATH.
  def onMachine(path: java.nio.file.Path): File = path.toString match {
    case _ if isOurs(path) => path.toFile
    // The metastore has whole paths, and the project may have been moved or copied since.
    case s"$_/.databricks-run/local/tables/$table" => local.resolve(s"tables/$table").toFile
    case s"/dbfs$rest" if path.startsWith("/dbfs") => new File(dbfs, rest)
    case _ if path.startsWith("/Volumes") || path.startsWith("/Workspace") => inDbfs(path)
    case _ => path.toFile
  }
}

// The machine's files under other names. It changes nothing outside the local engine's own folder.
abstract class MappedFiles(place: java.nio.file.Path => File) extends RawLocalFileSystem {
  private def absolute(path: Path): Path = if (path.isAbsolute) path else new Path(getWorkingDirectory, path)

  override def pathToFile(path: Path): File = place(Storage.plain(absolute(path)))

  override def getFileStatus(path: Path): FileStatus = {
    val file = pathToFile(path)
    if (!file.exists) throw new FileNotFoundException(s"File $path does not exist")
    new FileStatus(file.length, file.isDirectory, 1, getDefaultBlockSize(path), file.lastModified, makeQualified(path))
  }

  override def listStatus(path: Path): Array[FileStatus] =
    if (pathToFile(path).isFile) Array(getFileStatus(path)) else super.listStatus(path)

  // Hadoop would start a chmod process for every file.
  override def setPermission(path: Path, permission: FsPermission): Unit = ()

  private def toChange(path: Path): Path = {
    if (!Storage.mayChange(pathToFile(path).toPath))
      throw new IOException(s"the local engine does not change $path, which is outside the project's local data")
    path
  }

  override def delete(path: Path, recursive: Boolean): Boolean = super.delete(toChange(path), recursive)
  override def rename(from: Path, to: Path): Boolean = super.rename(toChange(from), toChange(to))
  override protected def mkOneDirWithMode(path: Path, file: File, permission: FsPermission): Boolean =
    file.isDirectory || super.mkOneDirWithMode(toChange(path), file, permission)
  override protected def createOutputStreamWithMode(path: Path, append: Boolean, mode: FsPermission): OutputStream =
    super.createOutputStreamWithMode(toChange(path), append, mode)
}

class Dbfs extends MappedFiles(Storage.inDbfs) {
  override def getScheme: String = "dbfs"
  override def getUri: URI = URI.create("dbfs:///")
}

class MachineFiles extends LocalFileSystem(new MappedFiles(Storage.onMachine) {}) {
  setWriteChecksum(false)
  setVerifyChecksum(false)
}

// Spark's usual manager of a stream's checkpoints goes round the classes above.
class Checkpoints(path: Path, settings: Configuration) extends FileSystemBasedCheckpointFileManager(path, settings)

// What a notebook reads, writes and runs, worked out from its text without executing any of it.
//
// Each of these folders includes only those before it:
//   syntax/      turns text into tokens and trees
//   values/      what a scan knows at any point: values, variables, and its findings so far
//   sql/         what SQL statements do
//   libraries/   tables of what the functions of Python's packages, Spark and dbutils do
//   evaluation/  walks through Python
#pragma once

#include "scan/values/result.h"

// Holds the patterns, tables and modules that scans share. It must outlive them.
typedef struct Scanner Scanner;
Scanner *scanner_new(const ScanProject *project);
// Takes the user's word that a package, or a dotted part of one, touches no data. This goes before any scan.
void scanner_trust(Scanner *scanner, const char *package);
void scanner_free(Scanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scanner, scanner_free)

// Never fails. Names are those of Sources: a path below the root, else an absolute one.
Scan *scan_notebook(Scanner *scanner, const Notebook *notebook, const char *name, const ScanContext *context);

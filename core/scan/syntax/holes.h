// The bytes that stand in a text for the parts that are not known before the notebook runs.
#pragma once

#define ANY_TEXT "\001" // anything at all
#define ANY_WORD "\002" // something that cannot hold a query, such as a number or a column's name
#define HOLES ANY_TEXT ANY_WORD

"""Reads a line of JSON for each query, and answers with what sqlglot makes of it."""

import json
import logging
import re
import sys
from functools import cache

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.dialects import Postgres
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import TokenType

logging.disable(logging.WARNING)
sys.setrecursionlimit(20_000)
Type = exp.DataType.Type


class Vertica(Postgres):
    """sqlglot has no Vertica. This is its PostgreSQL, with the operator for integer division."""

    class Tokenizer(Postgres.Tokenizer):
        KEYWORDS = {**Postgres.Tokenizer.KEYWORDS, "//": TokenType.DIV}


def parse(dialect, query):
    (tree,) = dialect.parse(query, error_level=ErrorLevel.IMMEDIATE)
    if tree.find(exp.Command):
        raise ParseError("sqlglot has no grammar for this statement")
    return tree


def words(dialect, query):
    """The functions, types and keywords of a query. sqlglot takes any function, and the keywords of any dialect."""
    tokens = dialect.tokenize(query)
    for token, following in zip(tokens, tokens[1:] + [None]):
        if token.token_type in (TokenType.IDENTIFIER, TokenType.NUMBER) or "STRING" in token.token_type.name:
            continue
        if token.token_type != TokenType.VAR:
            yield token.text.lower()
        elif following and following.token_type == TokenType.L_PAREN:
            yield token.text.lower()


@cache
def sparing(name, functions):
    """A dialect that reads calls of these functions without interpreting them."""
    base = type(Dialect.get_or_raise(name))
    without = lambda table: {key: value for key, value in table.items() if key.lower() not in functions}
    tables = {table: without(getattr(base.parser_class, table)) for table in ("FUNCTIONS", "FUNCTION_PARSERS")}
    parser = type("Parser", (base.parser_class,), tables)
    dialect = base()
    dialect.parser_class = parser
    return dialect


def call(name, *arguments):
    return exp.Anonymous(this=name, expressions=list(arguments))


def is_text(node):
    node = node.unnest()
    return node.is_string or isinstance(node, (exp.National, exp.DPipe))


def is_integer_division(name, node):
    is_bigint = isinstance(node.left, exp.Cast) and node.left.to.is_type(Type.BIGINT)
    return node.left.name == "tsql_BIGINT" or (name == "redshift" and is_bigint)


def tsql_node(node):
    if isinstance(node, exp.Add) and (is_text(node.left) or is_text(node.right)):
        return exp.DPipe(this=node.left, expression=node.right)
    if isinstance(node, exp.National):
        return exp.Literal.string(node.name)
    if isinstance(node, exp.DataType) and node.is_type(Type.FLOAT):
        return exp.DataType.build("double")
    if isinstance(node, exp.Convert):
        if node.this.is_type(Type.BINARY, Type.VARBINARY):
            return call("unhex", node.expression)
        if node.this.is_type(Type.VARCHAR):
            return call("tsql_styled", node.expression, node.args["style"])
        return exp.Cast(this=node.expression, to=node.this)
    if isinstance(node, exp.Cast):
        for kind in (Type.VARBINARY, Type.VARCHAR, Type.NVARCHAR, Type.BIGINT):
            if node.to.is_type(kind):
                return call(f"tsql_{kind.name}", node.this)
    return node


def bigquery_node(node):
    # A BIGNUMERIC prints no trailing zeros, and only whole numbers are summed as one.
    if isinstance(node, exp.Sum) and isinstance(node.this, exp.Cast) and node.this.to.is_type(Type.BIGDECIMAL):
        return exp.Sum(this=exp.Cast(this=node.this.this, to=exp.DataType.build("hugeint", dialect="duckdb")))
    return node


def databricks_node(node):
    if isinstance(node, exp.Cast) and node.to.is_type(Type.TEXT):
        return call("databricks_string", node.this)
    # Java casts a double to a decimal by its shortest digits.
    if isinstance(node, exp.Cast) and node.to.sql() == "DECIMAL(38, 21)":
        return exp.Cast(this=call("databricks_string", node.this), to=node.to)
    if isinstance(node, exp.RegexpLike):  # Java's escape for a code point
        return call("regexp_matches", node.this, exp.Literal.string(re.sub(r"\\u(\w{4})", r"\\x{\1}", node.expression.name)))
    return node


def oracle_node(node):
    if isinstance(node, exp.DPipe):
        return call("oracle_concat", node.left, node.right)
    if node.is_string and not node.name:
        return exp.Null()
    if isinstance(node, exp.DataType) and node.sql("oracle").upper() == "BINARY_DOUBLE":
        return exp.DataType.build("double")
    return node


OWN_RULES = {"bigquery": bigquery_node, "databricks": databricks_node, "oracle": oracle_node, "tsql": tsql_node}


def helped(name, functions, query):
    """The query with our definitions in the place of the vendor's functions, and with no lengths or collations."""
    own_rules = OWN_RULES.get(name, lambda node: node)

    def rewrite(node):
        if isinstance(node, exp.Anonymous) and node.name.lower() in functions:
            return call(f"{name}_{node.name}", *node.expressions)
        if isinstance(node, exp.Div) and is_integer_division(name, node):
            return exp.IntDiv(this=node.left, expression=node.right)
        if isinstance(node, exp.Collate):
            return node.this
        if isinstance(node, exp.DataType) and node.is_type(*exp.DataType.TEXT_TYPES, Type.BINARY, Type.VARBINARY):
            return exp.DataType(this=node.this)
        return own_rules(node)

    tree = parse(sparing(name, functions), query)
    for node in reversed(list(tree.dfs())[1:]):
        replacement = rewrite(node)
        if replacement is not node:
            node.replace(replacement)
    return tree


def in_duckdb(make_tree):
    try:
        return make_tree().sql("duckdb", copy=False, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError:
        return None


def answer(dialect, functions, query, way=None):
    grammar = Dialect.get_or_raise(dialect)
    found = {"words": sorted(set(words(grammar, query)))}
    try:
        tree = parse(grammar, query)
    except SqlglotError as error:
        details = getattr(error, "errors", None)
        return {**found, "error": "{description} at {highlight}".format(**details[0]) if details else str(error)}
    if way == "helped":
        return {**found, "duckdb": in_duckdb(lambda: helped(dialect, frozenset(functions), query))}
    return {**found, "duckdb": way and in_duckdb(lambda: tree)}


for line in sys.stdin:
    print(json.dumps(answer(**json.loads(line))), flush=True)

export { Lexer, type MarkedToken, type Token } from "marked";

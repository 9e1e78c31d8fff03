export { createTwoFilesPatch, diffArrays, FILE_HEADERS_ONLY } from "diff";

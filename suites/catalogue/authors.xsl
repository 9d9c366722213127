<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="html"/>
  <xsl:template match="catalogue">
    <table><xsl:apply-templates select="book"><xsl:sort select="author"/></xsl:apply-templates></table>
  </xsl:template>
  <xsl:template match="book">
    <tr id="{@id}"><xsl:if test="@year > 2000"><xsl:attribute name="class">new</xsl:attribute></xsl:if>
      <xsl:for-each select="*"><td><xsl:value-of select="."/></td></xsl:for-each>
    </tr>
  </xsl:template>
</xsl:stylesheet>
